"""The backbone manifest. Installed as `lvq_perception.models`; never holds weights."""
