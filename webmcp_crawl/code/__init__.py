"""What JavaScript and HTML define, and where in a checkout they are written.

`parsing.parse` makes a Module of some bytes, and `definitions.find_definitions` reads modules together.
`gathering.CodeReader` does both for a page, and `locate.Locator` for a checkout.
"""
