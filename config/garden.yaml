# A robot that looks at one object at a time on a lawn, or on another even ground.
#
#   ros2 launch lvq_perception robot.launch.xml \
#       config:=$(ros2 pkg prefix --share lvq_perception)/config/garden.yaml

/**/recognizer:
  ros__parameters:
    # The largest region whose colour stands out. Bare lawn reads as "no object".
    crop: foreground

# Where the backbone runs on another machine, the crop is made there.
/**/feature_extractor:
  ros__parameters:
    crop: foreground
