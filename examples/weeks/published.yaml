# Dates around New Year, where ISO 8601's week year differs from the calendar year.
- {state: 2005-01-01, value: 2004-W53}
- {state: 2006-01-01, value: 2005-W52}
- {state: 2007-01-01, value: 2007-W01}
- {state: 2007-12-31, value: 2008-W01}
- {state: 2009-12-31, value: 2009-W53}
- {state: 2010-01-03, value: 2009-W53}
