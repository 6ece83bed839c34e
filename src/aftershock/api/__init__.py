"""The public functions, each of which joins the stages of one question. A released signature only gains keywords."""
