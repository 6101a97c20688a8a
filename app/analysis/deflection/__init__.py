"""Control values of slow responses from temperature."""
