cmake_minimum_required(VERSION 3.16)
project(lvq_perception_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces}
  DEPENDENCIES builtin_interfaces geometry_msgs sensor_msgs std_msgs)

# The generated files of these two clash with each other in a unity build.
if(CMAKE_UNITY_BUILD)
  set_target_properties(${PROJECT_NAME}__rosidl_generator_c
    ${PROJECT_NAME}__rosidl_typesupport_introspection_cpp PROPERTIES UNITY_BUILD OFF)
endif()

# ROS's pip wheels name the Python headers of the machine that built them. The generator finds this
# machine's headers by itself, so a folder that does not exist can be left out.
foreach(package builtin_interfaces geometry_msgs sensor_msgs service_msgs std_msgs)
  set(target ${package}::${package}__rosidl_generator_py)
  if(TARGET ${target})
    get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
    file(GLOB existing LIST_DIRECTORIES true ${folders})
    set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${existing}")
  endif()
endforeach()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
