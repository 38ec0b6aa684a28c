"""How good the robot is, judged without labels, and what follows from that."""
