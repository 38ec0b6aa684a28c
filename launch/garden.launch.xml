<!-- Everything for one robot that drives: it finds, follows and names objects, decides who is in
     charge, gives obstacles to a planner, and serves the owner's page.

     ros2 launch lvq_perception garden.launch.xml image:=/camera/image_raw

     Without tf, add camera_height:=0.7 camera_pitch:=0.9 (metres, and radians down).
     A rear camera: second_image:=/rear/image_raw, and without tf second_camera_height:=0.7
     second_camera_pitch:=0.9 second_camera_x:=-0.5 second_camera_yaw:=3.1416.
     The arguments of robot.launch.xml apply too. -->
<launch>
  <arg name="namespace" default="/" description="The robot's namespace."/>
  <arg name="image" default="image" description="The camera's topic, without /compressed."/>
  <arg name="config" default="$(find-pkg-share lvq_perception)/config/robot.yaml" description="A parameter file for all nodes."/>
  <arg name="crop" default="objects" description="Only objects finds the ground. It serves a profile of any crop."/>
  <arg name="camera_info" description="The camera's calibration. By default, beside the image's topic."
       default="$(eval &quot;''.join('$(var image)'.removesuffix('/compressed').rpartition('/')[:2])&quot;)camera_info"/>
  <arg name="camera_height" default="" description="Metres above the ground. Left empty, the pose comes from tf."/>
  <arg name="camera_pitch" default="" description="Radians, down from the horizon. Needed with camera_height."/>
  <arg name="camera_roll" default="" description="Radians, clockwise as seen from behind. Upside down is 3.1416."/>
  <arg name="second_image" default="" description="A second camera's topic, without /compressed."/>
  <arg name="second_camera_info" description="Its calibration. By default, beside its image's topic."
       default="$(eval &quot;'$(var second_image)' and ''.join('$(var second_image)'.removesuffix('/compressed').rpartition('/')[:2]) + 'camera_info'&quot;)"/>
  <arg name="second_camera_height" default="" description="Without tf: its camera_height."/>
  <arg name="second_camera_pitch" default="" description="Without tf: its camera_pitch."/>
  <arg name="second_camera_roll" default="" description="Without tf: its camera_roll."/>
  <arg name="second_camera_yaw" default="" description="Without tf: radians to the left of the first camera. Backwards is 3.1416."/>
  <arg name="second_camera_x" default="" description="Without tf: metres ahead of the first camera."/>
  <arg name="second_camera_y" default="" description="Without tf: metres to the left of the first camera."/>
  <arg name="ground_frame" default="" description="With tf: a frame that lies on the ground."/>
  <arg name="odom" default="odom" description="The odometry's topic. While it is silent, tf is asked."/>
  <arg name="odom_frame" default="" description="The odometry's frame in tf."/>
  <arg name="web" default="true" description="false leaves out the owner's page."/>
  <arg name="web_host" default="" description="The page's address. 0.0.0.0 lets a phone in; by default only this machine."/>
  <arg name="web_port" default="" description="The page's port. Each robot on one machine needs its own."/>
  <arg name="mqtt_broker" default="" description="Home Assistant's broker: HOST, or mqtts://HOST for TLS. Left empty, nothing is sent."/>
  <arg name="mqtt_username" default="" description="The robot's user at that broker."/>
  <arg name="mqtt_password_file" default="" description="A file that holds that user's password."/>
  <arg name="use_sim_time" default="" description="true takes the time from /clock."/>

  <include file="$(find-pkg-share lvq_perception)/launch/robot.launch.xml"/>

  <node pkg="lvq_perception" exec="obstacle_node" name="obstacles" namespace="$(var namespace)"
        ros_args="--params-file $(var config)" output="screen" respawn="true" respawn_delay="2">
    <remap from="camera_info" to="$(var camera_info)"/>
    <remap from="odom" to="$(var odom)"/>
    <param name="launch.odom_frame" value="$(var odom_frame)" type="str"/>
    <param name="launch.camera_height" value="$(var camera_height)" type="str"/>
    <param name="launch.camera_pitch" value="$(var camera_pitch)" type="str"/>
    <param name="launch.camera_roll" value="$(var camera_roll)" type="str"/>
    <param name="launch.second_camera_info" value="$(var second_camera_info)" type="str"/>
    <param name="launch.second_camera_height" value="$(var second_camera_height)" type="str"/>
    <param name="launch.second_camera_pitch" value="$(var second_camera_pitch)" type="str"/>
    <param name="launch.second_camera_roll" value="$(var second_camera_roll)" type="str"/>
    <param name="launch.second_camera_yaw" value="$(var second_camera_yaw)" type="str"/>
    <param name="launch.second_camera_x" value="$(var second_camera_x)" type="str"/>
    <param name="launch.second_camera_y" value="$(var second_camera_y)" type="str"/>
    <param name="launch.ground_frame" value="$(var ground_frame)" type="str"/>
    <param name="launch.use_sim_time" value="$(var use_sim_time)" type="str"/>
  </node>

  <node if="$(var web)" pkg="lvq_perception" exec="web_node" name="web" namespace="$(var namespace)"
        ros_args="--params-file $(var config)" output="screen" respawn="true" respawn_delay="2">
    <param name="launch.host" value="$(var web_host)" type="str"/>
    <param name="launch.port" value="$(var web_port)" type="str"/>
    <param name="launch.use_sim_time" value="$(var use_sim_time)" type="str"/>
  </node>

  <node if="$(eval &quot;'$(var mqtt_broker)' != ''&quot;)" pkg="lvq_perception" exec="mqtt_node" name="mqtt" namespace="$(var namespace)"
        ros_args="--params-file $(var config)" output="screen" respawn="true" respawn_delay="2">
    <param name="launch.broker" value="$(var mqtt_broker)" type="str"/>
    <param name="launch.username" value="$(var mqtt_username)" type="str"/>
    <param name="launch.password_file" value="$(var mqtt_password_file)" type="str"/>
  </node>
</launch>
