# All classes that the robot knows.

ClassInfo[] classes
