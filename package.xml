<?xml version="1.0"?>
<?xml-model href="http://download.ros.org/schema/package_format3.xsd" schematypens="http://www.w3.org/2001/XMLSchema"?>
<package format="3">
  <name>lvq_perception</name>
  <version>0.1.0</version>
  <description>A ROS 2 perception node that its owner can teach, and that knows how good it is</description>
  <maintainer email="maintainers@users.noreply.lvqperception.example">Lvqperception maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>tf2_ros_py</exec_depend>
  <exec_depend>vision_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>
  <!-- lvq_perception_msgs is optional, py_trees is the caller's own, and foxglove_msgs comes with
       a camera that needs it, so none is listed. -->

  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>launch_xml</exec_depend>
  <exec_depend>ros2launch</exec_depend>

  <exec_depend>python_qt_binding</exec_depend>
  <exec_depend>rqt_gui</exec_depend>
  <exec_depend>rqt_gui_py</exec_depend>

  <!-- These are enough for the rqt plugin, which runs in the system's Python. The other libraries
       in setup.py come from pip, as docs/robot.md shows: they have no rosdep key, a key that needs
       system-wide pip, or an Ubuntu package that is too old, as pydantic's and paho-mqtt's are. -->
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend version_gte="2.1">python3-paho-mqtt</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-venv</exec_depend>
  <exec_depend>python3-yaml</exec_depend>

  <test_depend>lifecycle_msgs</test_depend>
  <test_depend>mosquitto</test_depend>
  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-jinja2</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
    <rqt_gui plugin="${prefix}/plugin.xml"/>
  </export>
</package>
