"""Making copies of training pages, to top the smaller classes up."""
