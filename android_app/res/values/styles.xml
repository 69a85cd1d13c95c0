<?xml version="1.0" encoding="utf-8"?>
<resources>
  <!-- Black on white whatever the phone's theme, for sunlight. -->
  <style name="Sunlight" parent="android:Theme.Material.Light.NoActionBar">
    <item name="android:windowBackground">@android:color/white</item>
    <item name="android:statusBarColor">@android:color/white</item>
    <item name="android:windowLightStatusBar">true</item>
    <item name="android:forceDarkAllowed">false</item>
  </style>
  <style name="Field" parent="Sunlight" />
</resources>
