settling_time = "0s"
sighting_time = "1ns"
