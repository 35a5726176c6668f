"""Works out what the traits ask for, in the background."""
