# The objects of one frame on the ground.

# The frame's stamp, and the coordinate frame of the positions.
std_msgs/Header header
PlacedObject[] objects
