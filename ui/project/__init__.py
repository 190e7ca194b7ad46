"""Makes a project reproject with a model."""
