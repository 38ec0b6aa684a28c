# One object on the ground, and whether the robot must avoid it.

TrackedObject seen
# False only if the robot may drive over it.
bool obstacle
# Why it is an obstacle. Empty if it is none.
string reason
# The middle of its lower edge, in metres. NaN if it cannot be placed on the ground.
geometry_msgs/Point position
float64 width
