# The published system: VGG19's features, OOL by the paper's rules, and DGE as published.
# A profile records all of this, so give it a new one:
#
#   ros2 launch lvq_perception robot.launch.xml profile:=~/paper \
#       config:=$(ros2 pkg prefix --share lvq_perception)/config/paper.yaml

/**/recognizer:
  ros__parameters:
    backbone: vgg19
    # The papers take the features as they are.
    transform: none
    mode: paper
    drift_correction: true
    estimator: paper

/**/feature_extractor:
  ros__parameters:
    backbone: vgg19
