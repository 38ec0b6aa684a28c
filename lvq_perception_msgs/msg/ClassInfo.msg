# One class that the robot knows. A number that is not known is NaN.

string OBSTACLE=obstacle
string HARMLESS=harmless

string label
string role
# How many approaches the owner taught, and how many the offline model holds.
uint32 approaches
uint32 offline_approaches
# The share of frames that were named rightly just before its last ten lessons.
float64 hit_rate
# The estimated share of its frames that are named rightly.
float64 accuracy
# The labels that it is taken for, the likeliest first.
string[] confused_with
# A small JPEG, or empty.
uint8[] thumbnail
