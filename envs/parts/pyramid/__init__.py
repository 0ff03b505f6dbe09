"""The pyramid, the rider and the bus: all that Ride the Bus and Pyramid share once the hands are dealt."""
