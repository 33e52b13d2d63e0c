"""Where answers come from: Context7, the web and the wiki, as calls and as a model's tools."""
