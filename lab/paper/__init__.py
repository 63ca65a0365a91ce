"""LTED-Ada as its paper describes it, and the experiments of that paper."""
