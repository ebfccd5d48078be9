"""An invented study that shows a newcomer every stage."""
