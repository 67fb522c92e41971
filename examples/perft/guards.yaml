version: 1
rigs:
  perft:
    subject: python3 subject.py
    oracle: python3 oracle/stockfish.py
    answers: oracle/published.yaml
    paths: [/core/, /subject.py]
    walk: {seed: 1, steps: 200, depth: 2}
forbid:
  - paths: [/core/]
    added: '^\s*(import|from)\s+(?!typing\b|collections\b|core\b)|\b(open|print|eval|exec|__import__)\('
    why: The core stays pure, so it cannot ask the oracle.
