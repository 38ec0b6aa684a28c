# Who is in charge. A number that does not apply is NaN.

string AUTONOMOUS=autonomous
string LEARN=learn
string SHARE=share
string DELEGATE=delegate

std_msgs/Header header
string decision
string reason
# Seconds from its arrival. Without a newer message by then, treat it as DELEGATE.
float64 valid_for
float64 target_accuracy
# For SHARE: cases below this certainty go to the person, who gets this share of all.
float64 certainty_threshold
float64 person_share
# For LEARN: roughly how many more labels are needed. Zero if that is not known.
uint32 labels_to_go
# Whether the robot may drive over what it has confirmed as harmless.
bool passes_harmless
