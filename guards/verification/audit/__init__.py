"""A review in which each finding must survive a sceptic."""
