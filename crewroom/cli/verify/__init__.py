"""`crewroom teams verify`: the proof, and a team's scenarios played through the real engine."""
