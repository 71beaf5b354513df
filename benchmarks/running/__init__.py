"""The real command against sites on loopback: its speed, memory and endurance."""
