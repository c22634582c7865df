"""The research team: a question and some documents in; an answer or a table out, with every quote."""
