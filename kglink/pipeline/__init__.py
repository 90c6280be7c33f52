"""Jobs: the stages run in order."""
