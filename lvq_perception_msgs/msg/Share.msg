# What follows if every case below a certainty goes to a person.

float64 certainty
# The share of all cases that the person gets.
float64 person_share
# An upper bound on the share of all cases that the robot keeps and gets wrong.
float64 robot_errors
