# One lesson that is in force.

# Its number in the journal, as the service Correct takes it.
int64 entry
string label
uint32 frames
# When it was taught, by the robot's wall clock.
builtin_interfaces/Time time
# The track that it was taken from, or zero.
int64 approach
# A small JPEG, or empty.
uint8[] thumbnail
