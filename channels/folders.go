package channels

import (
	"fmt"

	"github.com/payloom/payloom/internal/payments/bankfolder"
)

// FolderUser is a bank whose files may come and go through folders.
type FolderUser interface{ Folders() bankfolder.Terms }

// Folders returns the folders of the banks that have any.
func (r *Registry) Folders() (folders []bankfolder.Folder) {
	for _, channel := range r.all {
		user, may := channel.Channel.(FolderUser)
		if !may {
			continue
		}
		if terms := user.Folders(); terms.In != "" || terms.Out != "" {
			folders = append(folders, bankfolder.Folder{
				Terms: terms, Tenant: channel.Tenant, Channel: channel.Name, Zone: channel.Zone,
			})
		}
	}
	return folders
}

// checkFolders gives each folder one use. A table of movements does not say whose account it is, so a channel would
// book another's. Several accounts at one bank may send their remittances through one folder.
func (r *Registry) checkFolders() error {
	folders := r.Folders()
	for _, reader := range folders {
		for _, other := range folders {
			switch {
			case reader.In == "":
			case reader.In == other.Out:
				return fmt.Errorf("channel %q: folder.in is also the folder.out of %q", reader.Channel, other.Channel)
			case reader.In == other.In && reader.Channel != other.Channel:
				return fmt.Errorf("channel %q: folder.in is also that of %q", reader.Channel, other.Channel)
			}
		}
	}
	return nil
}
