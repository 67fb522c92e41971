"""The edit log: what changed on disk, and who changed it.

`record` is the way in. `disk` finds the changes, `attribution` names their authors, and `recorder` appends them to the
`edit_log`. `turns` and `breaches` query the log, and `revert` takes edits back.
"""
