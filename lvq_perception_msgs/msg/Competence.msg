# The robot's estimate of its own accuracy. A number that is not known is NaN.

string UNCALIBRATED=uncalibrated
string OK=ok
string DRIFTED=drifted
string STALE=stale

std_msgs/Header header
string state
string reason
float64 accuracy
# The bounds of a 90 percent interval.
float64 low
float64 high
# How far twice the lessons would raise the lower bound.
float64 trend
# How many tracks the estimate covers, and how many were taught.
uint32 approaches
uint32 taught
Share[] shares
# Where a few classes make up most of what is seen, the lower bound on all the others.
float64 rare_low
# The classes with the lowest estimated accuracy, and that accuracy for each.
string[] weakest_labels
float64[] weakest_accuracies
# How many answered spot checks have corrected the estimate.
uint32 spot_checks
# The chance that a taught obstacle, and that an untaught object, is passed as harmless.
float64 obstacle_risk
float64 untaught_risk
# As low, if it is no mistake to take something for an obstacle of the wrong class.
float64 passing_low
