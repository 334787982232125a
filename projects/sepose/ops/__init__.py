"""Plain torch operations on (B, C, H, W) maps. Points, phases and shifts are (x, y)."""
