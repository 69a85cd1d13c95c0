<?xml version="1.0" encoding="utf-8"?>
<resources>
  <style name="Field" parent="Sunlight">
    <!-- From Android 15 the white window shows through the navigation bar. -->
    <item name="android:windowLightNavigationBar">true</item>
  </style>
</resources>
