<?xml version="1.0" encoding="utf-8"?>
<vector xmlns:android="http://schemas.android.com/apk/res/android"
    android:width="108dp" android:height="108dp"
    android:viewportWidth="108" android:viewportHeight="108">
  <path
      android:pathData="M30,68 h6 l3,-16 l3,16 h6 l4,-34 l4,34 h7 l3,-23 l3,23 h9"
      android:strokeColor="#002F87" android:strokeWidth="3.5"
      android:strokeLineCap="round" android:strokeLineJoin="round" />
</vector>
