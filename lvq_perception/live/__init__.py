"""What a running robot does with its stream of frames and labels. No ROS is needed here."""
