"""Teams' strengths through time, and the odds that follow from them."""
