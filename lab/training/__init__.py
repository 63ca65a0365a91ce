"""Training the keyframe policy on unlabelled video: `tandem train`."""
