# The objects of one frame, the main one first.

# The frame's own header.
std_msgs/Header header
# The frame's size. Zero for a ready vector.
uint32 width
uint32 height
# Why the camera cannot see. Empty if it can.
string fault
TrackedObject[] objects
