# A plain function, with no branches: the ISO week of a date, against GNU date.
version: 1
rigs:
  weeks:
    subject: python3 weeks.py
    oracle: python3 oracle.py
    answers: published.yaml
