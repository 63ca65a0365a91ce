"""What the pages of counts and events are made from."""
