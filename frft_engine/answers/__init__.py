"""Answers: their one table, the kinds of question, and the ways in and out.

table    `Answers`, with a row per answer. Every model and strategy works from it
kinds    what each kind of question shows, and what an answer to it means
read     files and data frames, into the table
write    CSV that is safe to open in a spreadsheet
"""
