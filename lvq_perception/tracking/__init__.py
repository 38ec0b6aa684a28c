"""From detections to tracks: one object, from entering the view to leaving it."""
