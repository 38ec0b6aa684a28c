# Proof that a lesson or a correction is on disk.

string label
uint32 frames
# Its number in the journal.
int64 entry
# Whether it was there already, so that nothing changed.
bool repeated
# The track that was learnt, or zero.
int64 approach
# The track's earlier label, if this one took its place.
string replaced
string warning
