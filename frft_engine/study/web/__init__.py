"""The server of a live study. It needs the `web` extra.

app              puts the routes and the middleware together, and runs them
participant_api  the JSON API behind the participant's page
owner_api        the dashboard and its routes
solo_api         the ranking that `frft sort` ends on, and its secret address
items            the items as a page gets them, blind
media            their files, without metadata
pages            the pages' own files
limits           limits on size and rate, and security headers
writer           the one thread that changes the study
readers          the processes that analyse and export it
"""
