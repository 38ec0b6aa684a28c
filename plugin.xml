<library path=".">
  <class name="Competence" type="lvq_perception.ui.rqt.plugin.CompetencePlugin" base_class_type="rqt_gui_py::Plugin">
    <description>Watch a robot's accuracy estimate and decision, and teach it.</description>
    <qtgui>
      <group>
        <label>Robot Tools</label>
        <icon type="theme">folder</icon>
      </group>
      <label>LVQ competence</label>
      <icon type="theme">utilities-system-monitor</icon>
      <statustip>Watch a robot's accuracy estimate and decision, and teach it.</statustip>
    </qtgui>
  </class>
</library>
