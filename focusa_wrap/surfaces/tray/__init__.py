"""The icon in the tray or the menu bar."""
