"""Image folders, tables, rosbags and the simulated garden."""
