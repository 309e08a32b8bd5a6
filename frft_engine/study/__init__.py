"""Live studies with people: the items that they see, the design that they follow, the results.

`setup` opens a study over an engine. `conductor` takes each participant through its `design`, and
`roll` records how far each has got. `status`, `payments` and `downloads` serve the owner. `solo` is
for one person who ranks their own items. `web` is the server.
"""
