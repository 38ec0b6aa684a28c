<!-- The recognizer and the supervisor of one robot.

     ros2 launch lvq_perception robot.launch.xml image:=/image_raw backbone:=vgg19

     An empty argument leaves its setting to the config file, then the profile, then the default. -->
<launch>
  <arg name="namespace" default="/" description="The robot's namespace."/>
  <arg name="image" default="image" description="The camera's topic, without /compressed."/>
  <arg name="second_image" default="" description="A second camera's topic, without /compressed."/>
  <arg name="config" default="$(find-pkg-share lvq_perception)/config/robot.yaml" description="A parameter file for both nodes."/>
  <arg name="input" default="" description="raw, compressed or features."/>
  <arg name="profile" default="" description="The profile's folder, or temporary."/>
  <arg name="backbone" default="" description="For a new profile: a name from `lvq models`, or an .onnx file."/>
  <arg name="crop" default="" description="objects, full, centre, foreground or x,y,width,height. By default objects."/>
  <arg name="device" default="" description="cpu, cuda or tensorrt."/>
  <arg name="weights" default="" description="A folder with the backbone's weights, in place of the model hub."/>
  <arg name="lossless" default="" description="true queues frames instead of letting the newest win."/>
  <arg name="autostart" default="" description="false leaves the recognizer to a lifecycle manager."/>
  <arg name="target_accuracy" default="" description="The accuracy that the task needs, from 0 to 1."/>
  <arg name="use_sim_time" default="" description="true takes the time from /clock."/>

  <include file="$(find-pkg-share lvq_perception)/launch/exits.launch.py"/>

  <!-- The config goes in ros_args, because launch would go on without a <param from> that is missing.
       The nodes take `launch.NAME` for NAME, unless it is empty. -->
  <node pkg="lvq_perception" exec="recognizer_node" name="recognizer" namespace="$(var namespace)"
        ros_args="--params-file $(var config)" output="screen" respawn="true" respawn_delay="2">
    <remap from="image" to="$(var image)"/>
    <param name="launch.second_image" value="$(var second_image)" type="str"/>
    <param name="launch.input" value="$(var input)" type="str"/>
    <param name="launch.profile" value="$(var profile)" type="str"/>
    <param name="launch.backbone" value="$(var backbone)" type="str"/>
    <param name="launch.crop" value="$(var crop)" type="str"/>
    <param name="launch.device" value="$(var device)" type="str"/>
    <param name="launch.weights" value="$(var weights)" type="str"/>
    <param name="launch.lossless" value="$(var lossless)" type="str"/>
    <param name="launch.autostart" value="$(var autostart)" type="str"/>
    <param name="launch.use_sim_time" value="$(var use_sim_time)" type="str"/>
  </node>

  <node pkg="lvq_perception" exec="supervisor_node" name="supervisor" namespace="$(var namespace)"
        ros_args="--params-file $(var config)" output="screen" respawn="true" respawn_delay="2">
    <param name="launch.target_accuracy" value="$(var target_accuracy)" type="str"/>
    <param name="launch.use_sim_time" value="$(var use_sim_time)" type="str"/>
  </node>
</launch>
