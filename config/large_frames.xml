<?xml version="1.0" encoding="UTF-8"?>
<!-- For a camera that publishes best-effort. Fast DDS's default shared-memory segment, 512 KiB,
     is smaller than one 640x480 frame. Set this where the CAMERA is started:

       export FASTRTPS_DEFAULT_PROFILES_FILE=/path/to/large_frames.xml   (Humble, Jazzy)
       export FASTDDS_DEFAULT_PROFILES_FILE=/path/to/large_frames.xml    (Kilted)

     It adds no network transport, so the discovery range stays as ROS sets it. -->
<dds xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>large_shared_memory</transport_id>
        <type>SHM</type>
        <segment_size>33554432</segment_size>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="large_frames" is_default_profile="true">
      <rtps>
        <userTransports>
          <transport_id>large_shared_memory</transport_id>
        </userTransports>
      </rtps>
    </participant>
  </profiles>
</dds>
